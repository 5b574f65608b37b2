"""The stores as production runs them."""

from .servers import MariaDB, Redis, ZooKeeper

DEPLOYMENTS = {"redis": Redis, "mariadb": MariaDB, "zookeeper": ZooKeeper}
