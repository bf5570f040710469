<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:p="http://www.springframework.org/schema/p"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans
                           http://www.springframework.org/schema/beans/spring-beans.xsd">
  <bean id="idService" class="com.robert.vesta.service.impl.IdServiceImpl"
        init-method="init"
        p:machineIdProvider-ref="dbMachineIdProvider"/>
  <bean id="dbMachineIdProvider"
        class="com.robert.vesta.service.impl.provider.DbMachineIdProvider"
        p:jdbcTemplate-ref="jdbcTemplate"/>
  <bean id="jdbcTemplate" class="org.springframework.jdbc.core.JdbcTemplate"
        p:dataSource-ref="datasource"/>
  <bean id="datasource" class="nivid.vesta.MachineIdTable" factory-method="dataSource">
    <constructor-arg index="0" value="${vesta.db.url}"/>
    <constructor-arg index="1" value="${vesta.db.dbname}"/>
    <constructor-arg index="2" value="${vesta.db.user}"/>
    <constructor-arg index="3" value="${vesta.db.password}"/>
  </bean>
</beans>
