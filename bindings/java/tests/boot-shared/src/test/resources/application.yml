nivid:
  store: postgres://nivid:${DB_PASSWORD}@${DB_HOST}/nivid
  generators:
    orders:
      layout: sharded
    invoices:
      kind: serial
      template: INV-{date:%Y%m}-{seq:6}
      zone: UTC
---
nivid:
  generators:
    snowflake:
      layout: twitter
      lease: 1s
    tickets:
      kind: serial
      template: T-{key}-{seq:2}
      per-key: true
    places:
      kind: counter
      per-key: true
spring:
  main.banner-mode: "off"
  datasource:
    url: jdbc:postgresql://${DB_HOST}/nivid
    username: nivid
    password: ${DB_PASSWORD}
  sql.init.mode: always
  jpa.hibernate.ddl-auto: none
  test.database.replace: none
server.address: 127.0.0.1
mybatis-plus.global-config.banner: false
logging.level.root: warn
management:
  endpoints.web.exposure.include: health,prometheus,env
  # Tests turn exporters off. Spring Boot 2 has the second name.
  prometheus.metrics.export.enabled: true
  metrics.export.prometheus.enabled: true
  endpoint:
    env.show-values: always
    health:
      show-details: always
      probes.enabled: true
