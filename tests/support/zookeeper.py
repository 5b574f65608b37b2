"""What the ZooKeeper tests share."""

import subprocess


def zk_cli(server, *commands):
    """Runs ZooKeeper's own command line client."""
    command = [*server.java(), "org.apache.zookeeper.ZooKeeperMain", "-server", server.address]
    return subprocess.run(command, input="\n".join([*commands, ""]).encode(), capture_output=True, check=True).stdout
