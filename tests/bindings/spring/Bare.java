package bare;

import io.idgen.Generator;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Prints an ID and which of the starter's beans exist, for whatever libraries are on the class path. */
@SpringBootApplication(proxyBeanMethods = false)
public class Bare {
    public static void main(String[] args) {
        try (var context = SpringApplication.run(Bare.class, args)) {
            System.out.println(context.getBean(Generator.class).next("orders"));
            for (String name : context.getBeanDefinitionNames()) {
                if (name.startsWith("idgen")) {
                    System.out.println(name);
                }
            }
        }
    }
}
