nivid:
  store: shop-data/ids
  generators:
    orders:
      # Each ID carries its user's shard.
      layout: sharded
      shards:
        count: 4x4
        interleave: true
        database: shop_{database}
        table: orders_{table}

server:
  address: 127.0.0.1

spring:
  datasource:
    # WRITE_DELAY=0 writes each order to the file before it is confirmed.
    url: jdbc:h2:./shop-data/shop;WRITE_DELAY=0
  jackson:
    property-naming-strategy: SNAKE_CASE
  mvc:
    problemdetails:
      enabled: true
