/** Unique IDs that never repeat. Start with {@link nivid.Nivid}. */
package nivid;
