package checkpoint;

import io.idgen.Generator;
import jdk.crac.Core;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Draws while its beans are made, and prints whether IDs are buffered around the checkpoint that Spring then takes. */
@SpringBootApplication(proxyBeanMethods = false)
public class OnRefresh {
    @Bean
    InitializingBean earlyDraw(Generator ids) {
        return () -> {
            ids.next();
            show("start-up", ids);
            Core.atSnapshot = () -> {
                show("checkpoint", ids);
                ids.next();
                show("checkpoint, after a draw", ids);
            };
        };
    }

    private static void show(String when, Generator ids) {
        System.out.println(when + (ids.statistics().sequences().get(0).buffered() > 0 ? ": buffered" : ": empty"));
    }

    public static void main(String[] args) {
        try (var context = SpringApplication.run(OnRefresh.class, args)) {
            var ids = context.getBean(Generator.class);
            ids.next();
            show("restored", ids);
        }
        // Spring leaves a thread behind that kept the JVM alive during the checkpoint.
        System.exit(0);
    }
}
