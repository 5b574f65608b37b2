"""One store of each kind, with the same ways to read and harm its marks."""

from support import idgen_command

# A rewind halves each mark. Half of a seal is no mark that a backup could hold, so a seal goes back to 0.
SEAL = 2**63 - 1


class Store:
    """`server` is None for a folder."""

    def __init__(self, url, server=None):
        self.url, self.server = url, server
        self.address = server.address if server else url

    @property
    def alone(self):
        return f"store={self.url} ledger=none"

    def marks(self):
        return idgen_command.listed(self.alone)

    def mark(self, name):
        return self.marks().get(name)

    def advance(self, name, floor):
        status, output = idgen_command.run(self.alone, "advance", name, str(floor))
        assert status == 0, output

    def kill(self):
        self.server.kill()

    def freeze(self):
        self.server.freeze()

    def revive(self):
        self.server.launch()
        self.server.thaw()
        self.server.start()


class SqlStore(Store):
    def __init__(self, server):
        super().__init__(server.new_database(), server)

    def sql(self, text):
        return self.server.sql(text, self.url)

    def empty(self):
        self.sql("DROP TABLE IF EXISTS idgen_sequence")

    def rewind(self):
        self.sql(f"UPDATE idgen_sequence SET value = IF(value = {SEAL}, 0, value DIV 2)")


class RedisStore(Store):
    HALVE = """for _, key in ipairs(redis.call('KEYS', '*')) do
                   local mark = redis.call('GET', key)
                   redis.call('SET', key, string.format('%d', mark == ARGV[1] and 0 or mark / 2))
               end"""

    def __init__(self, server):
        super().__init__(server.url, server)

    def empty(self):
        self.server.command("FLUSHALL")

    def rewind(self):
        self.server.command("EVAL", self.HALVE, 0, SEAL)


def mirrored(stores):
    """The config that mirrors these stores, or anything else that has a `url`."""
    first, *others = stores
    return " ".join([f"store={first.url}", *(f"mirror={other.url}" for other in others)])
