package io.idgen.hibernate;

import java.util.UUID;
import org.hibernate.SessionFactory;
import org.hibernate.boot.MetadataSources;
import org.hibernate.boot.registry.StandardServiceRegistryBuilder;

/** Session factories, each on a new database of MariaDB and with a second-level cache. */
final class Factories {
    private Factories() {}

    static SessionFactory factory(Object generator, Class<?>... entities) {
        String database = "d" + UUID.randomUUID().toString().replace("-", "");
        String url = "jdbc:mariadb://" + System.getenv("TEST_DB_ADDRESS") + "/" + database;
        var registry = new StandardServiceRegistryBuilder()
                .applySetting("hibernate.connection.url", url + "?createDatabaseIfNotExist=true")
                .applySetting("hibernate.connection.username", "admin")
                .applySetting("hibernate.connection.password", "secret")
                .applySetting("hibernate.hbm2ddl.auto", "create-only")
                .applySetting("hibernate.cache.region.factory_class", "jcache")
                .applySetting("hibernate.cache.region_prefix", database)
                .applySetting("hibernate.jdbc.batch_size", 50);
        if (generator != null) {
            registry.applySetting(GeneratedId.GENERATOR, generator);
        }
        return new MetadataSources(registry.build()).addAnnotatedClasses(entities)
                .buildMetadata().buildSessionFactory();
    }
}
