import jakarta.persistence.Persistence;

/** Hibernate with $IDGEN_CONFIG and no Spring. It waits at the end, so that the test can look for its connection. */
class Plain {
    public static void main(String[] args) throws Exception {
        try (var factory = Persistence.createEntityManagerFactory("shop");
                var entities = factory.createEntityManager()) {
            var invoice = new Invoice();
            entities.getTransaction().begin();
            entities.persist(invoice);
            entities.getTransaction().commit();
            System.out.println(invoice.id);
            System.in.read();
        }
        System.out.println("closed");
        System.in.read();
    }
}
