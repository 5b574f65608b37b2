package jdk.crac;

public interface Context {
    void register(Resource resource);
}
