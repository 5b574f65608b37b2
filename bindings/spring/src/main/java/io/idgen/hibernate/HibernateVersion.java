package io.idgen.hibernate;

import org.hibernate.Version;

/** The version of the application's Hibernate. */
final class HibernateVersion {
    private HibernateVersion() {}

    /** A build with no number, such as "[WORKING]", counts as new. */
    static boolean isAtLeast(int major, int minor) {
        String[] parts = Version.getVersionString().split("\\.");
        if (parts.length < 2 || !(parts[0] + parts[1]).matches("\\d+")) {
            return true;
        }
        int found = Integer.parseInt(parts[0]);
        return found > major || found == major && Integer.parseInt(parts[1]) >= minor;
    }
}
