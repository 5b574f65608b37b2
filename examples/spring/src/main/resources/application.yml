idgen:
  config: |
    store = mysql://app:${DB_PASSWORD}@${DB_ADDRESS:127.0.0.1:3306}/shop
    [order-numbers] format='ORD-{n:6}'

spring:
  datasource:
    url: jdbc:mariadb://${DB_ADDRESS:127.0.0.1:3306}/shop
    username: app
    password: ${DB_PASSWORD}
  jpa:
    open-in-view: false
    hibernate.ddl-auto: update
    properties:
      hibernate.jdbc.batch_size: 50

server.address: 127.0.0.1

management:
  endpoints.web.exposure.include: health, prometheus
  endpoint.health.show-details: always
