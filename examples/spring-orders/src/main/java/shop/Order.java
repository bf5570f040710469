package shop;

import nivid.spring.JsonString;

/** An order. Its ID is a string in JSON, because JavaScript would round so large a number. */
public record Order(@JsonString long id, long userId, String item) {
}
