idgen.config: |
  store = mysql://admin:secret@${TEST_DB_ADDRESS}/ids
  [numbers] format=N-{n:3}
  [small] max_id=2147483647
  [events] kind=time format={uuid7}

spring:
  main.banner-mode: off
  test.database.replace: none
  sql.init.mode: always
  datasource:
    url: jdbc:mariadb://${TEST_DB_ADDRESS}/mappers?createDatabaseIfNotExist=true
    username: admin
    password: secret

mybatis-plus.global-config.banner: false
