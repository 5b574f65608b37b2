module app {
    requires io.idgen;
}
