/**
 * What stands behind Vesta's classes. It is public only for them, and may change in any release.
 */
package nivid.vesta;
