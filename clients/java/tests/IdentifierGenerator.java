package com.baomidou.mybatisplus.core.incrementer;

/** Stands in for MyBatis-Plus's interface, with the one method of it that has no default. */
public interface IdentifierGenerator {
  Number nextId(Object entity);
}
