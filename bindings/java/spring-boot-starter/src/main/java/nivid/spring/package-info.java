/** Nivid in a Spring Boot application: beans, IDs for entities, health and meters. */
package nivid.spring;
