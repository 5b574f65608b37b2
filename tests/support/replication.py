"""A real MariaDB or MySQL primary with one replica."""

from .common import wait_until
from .deployments import Group
from .process import HOST
from .servers import ADMIN, MariaDB


class ReplicatedPair(Group):
    """`.primary` takes writes, and `.replica` is read-only and follows it asynchronously. `args` go to both.

    `.url` and `.admin_url` lead to the primary. The admin has every privilege, so `read_only` does not bind it.
    """

    def __init__(self, *args):
        logs = ["--log-bin=binlog", "--relay-log=relay", "--sync-binlog=1"]
        self.nodes = [MariaDB(f"--server-id={number}", *logs, *args) for number in (1, 2)]
        self.primary, self.replica = self.nodes
        self._introduced = False

    @property
    def url(self):
        return self.primary.url

    @property
    def admin_url(self):
        return self.primary.url_of("ids", ADMIN)

    def introduce(self):
        self.replica.sql("SET GLOBAL read_only = 1")
        if not self._introduced:
            self._follow(self._end_of_log(self.primary))
            self._introduced = True

    def is_ready(self):
        dumps = "SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"
        return bool(self.primary.sql(dumps))

    def catch_up(self):
        """Waits until the replica has applied all that the primary has logged so far."""
        file, position = self._end_of_log(self.primary)
        wait = f"SELECT MASTER_POS_WAIT('{file}', {position}, 1)"
        wait_until(lambda: self.on_replica(wait)[0][0] not in (None, "-1"), 60, "the replica to catch up")

    def switchover(self):
        """Swaps the roles, losing no commit, and returns the new primary. Open connections stay open."""
        self.primary.sql("SET GLOBAL read_only = 1")
        self.catch_up()
        self.on_replica("STOP SLAVE; RESET SLAVE ALL")
        self.primary, self.replica = self.replica, self.primary
        start = self._end_of_log(self.primary)
        self.primary.sql("SET GLOBAL read_only = 0")
        self._follow(start)
        return self.primary

    def on_replica(self, text):
        """Runs replication statements, written in MariaDB's words."""
        if self.replica.oracle and self.replica.version >= (8, 0):
            text = text.replace("CHANGE MASTER", "CHANGE REPLICATION SOURCE")
            text = text.replace("MASTER", "SOURCE").replace("SLAVE", "REPLICA")
            text = text.replace("SOURCE_HOST", "GET_SOURCE_PUBLIC_KEY = 1, SOURCE_HOST")
        return self.replica.sql(text)

    def _follow(self, start):
        user, password = ADMIN.split(":")
        self.on_replica(f"""
            CHANGE MASTER TO MASTER_HOST = '{HOST}', MASTER_PORT = {self.primary.port}, MASTER_USER = '{user}',
                MASTER_PASSWORD = '{password}', MASTER_LOG_FILE = '{start[0]}', MASTER_LOG_POS = {start[1]},
                MASTER_CONNECT_RETRY = 1;
            START SLAVE""")

    @staticmethod
    def _end_of_log(server):
        return server.sql("SHOW BINARY LOGS")[-1][:2]
