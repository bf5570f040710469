<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:p="http://www.springframework.org/schema/p"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans
                           http://www.springframework.org/schema/beans/spring-beans.xsd">
  <bean id="idService" class="com.robert.vesta.service.impl.IdServiceImpl"
        init-method="init"
        p:machineIdProvider-ref="ipConfigurableMachineIdProvider"/>
  <bean id="ipConfigurableMachineIdProvider"
        class="com.robert.vesta.service.impl.provider.IpConfigurableMachineIdProvider"
        p:ips="${vesta.ips}"/>
</beans>
