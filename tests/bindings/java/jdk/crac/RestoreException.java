package jdk.crac;

/** org.crac requires it to exist. */
public final class RestoreException extends Exception {
    private static final long serialVersionUID = 1;
}
