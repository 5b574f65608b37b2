<configuration>
  <root level="OFF"/>
  <logger name="io.idgen" level="WARN"/>
</configuration>
