"""SQLAlchemy's column default, and the guide's models outside the checkout."""

import uuid

import idgen
import pytest
import sqlalchemy as sql
from idgen.sqlalchemy import DrawnFrom
from sqlalchemy import orm
from sqlalchemy.dialects import mysql
from support.snippets import snippets


class Wrapped(sql.TypeDecorator):
    impl, cache_ok = sql.Integer, True


def table(kind, sequence):
    column = sql.Column("id", kind, primary_key=True, default=DrawnFrom(sequence))
    return sql.Table("rows", sql.MetaData(), column, sql.Column("note", sql.Integer))


@pytest.fixture
def connection(cleanup):
    return cleanup(sql.create_engine("sqlite://").connect())


def test_the_guides_models_draw_for_each_insert_and_keep_what_is_given(python, tmp_path, database, installed):
    (tmp_path / "models.py").write_text(snippets("docs/sqlalchemy.md", "python")[0])
    code = """if True:
        import os, sys, uuid
        from models import Base, Event, Order, Shelf, ids
        from sqlalchemy import create_engine, insert, orm, select
        Base.metadata.create_all(engine := create_engine(sys.argv[1]))
        os.environ["ID_STORE"] = "file:ids"
        with orm.Session(engine) as session:
            events = [Event(), Event(), Event(id=uuid.UUID(int=7))]
            session.add_all([Order(), Order(id=70, invoice="old"), Shelf(), Shelf(id=9), *events])
            session.flush()
            session.execute(insert(Order), [{}, {}])
            session.execute(insert(Order).values([{"invoice": "a"}, {"invoice": "b"}]))
            print(*session.execute(select(Order.id, Order.invoice).order_by(Order.id)))
            print(*session.scalars(select(Shelf.id).order_by(Shelf.id)))
            assert set(session.scalars(select(Event.id))) == {event.id for event in events}
            print(*(event.id.version for event in events))
    """
    env = {"PYTHONPATH": str(installed), "IDGEN_LIBRARY": ""}
    assert python("-c", code, database.replace("mysql:", "mysql+pymysql:"), env=env).finish().splitlines() == [
        "(1, 'INV-000001') (2, 'INV-000002') (3, 'INV-000003') (4, 'a') (5, 'b') (70, 'old')",
        "1 9",
        "7 7 None",
    ]


@pytest.mark.parametrize(
    ("kind", "most"),
    [
        (sql.Integer, 2**31 - 1),
        (sql.SmallInteger, 2**15 - 1),
        (mysql.INTEGER(unsigned=True), 2**32 - 1),
        (mysql.MEDIUMINT, 2**23 - 1),
        (mysql.TINYINT, 127),
        (Wrapped, 2**31 - 1),
    ],
)
def test_an_integer_column_refuses_a_sequence_that_may_outgrow_it(open_generator, kind, most):
    ids = open_generator(f"[fits] max_id={most} [over] max_id={most + 1}")
    table(kind, ids.sequence("fits"))
    with pytest.raises(idgen.InvalidError, match=f"rows.id holds at most {most}, .* max_id={most}"):
        table(kind, ids.sequence("over"))
    assert ids.next("fits") == 1


def test_a_model_that_does_not_suit_its_sequence_is_refused_as_it_is_defined(generator):
    class Base(orm.DeclarativeBase):
        pass

    class Keyed:
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True, default=DrawnFrom(generator.sequence()))

    with pytest.raises(idgen.InvalidError, match="64-bit column"):
        type("Order", (Keyed, Base), {"__tablename__": "orders"})
    with pytest.raises(idgen.InvalidError, match="uuid7"):
        table(sql.Uuid, generator.sequence())
    with pytest.raises(TypeError, match="Generator.sequence"):
        DrawnFrom("orders")


@pytest.mark.parametrize(("kind", "cause"), [(sql.Integer, "holds at most"), (sql.String(2), "too long")])
def test_a_config_that_is_set_late_is_checked_at_the_draw(connection, monkeypatch, cleanup, kind, cause):
    monkeypatch.delenv("IDGEN_CONFIG", raising=False)
    rows = table(kind, cleanup(idgen.Generator(lazy=True)).sequence())
    rows.create(connection)
    monkeypatch.setenv("IDGEN_CONFIG", "store=memory: start=100")
    with pytest.raises(sql.exc.StatementError, match=cause):
        connection.execute(rows.insert())


def test_a_uuid_column_of_strings_gets_strings(connection, open_generator):
    rows = table(sql.Uuid(as_uuid=False), open_generator("kind=time format={uuid7}").sequence())
    rows.create(connection)
    (key,) = connection.execute(rows.insert()).inserted_primary_key
    assert uuid.UUID(key).version == 7
    assert connection.scalar(sql.select(rows.c.id)) == key


def test_insert_from_select_is_refused_unless_it_gives_the_ids(connection, generator):
    rows = table(sql.BigInteger, generator.sequence())
    rows.create(connection)
    connection.execute(rows.insert(), [{"note": 1}, {"note": 2}])
    with pytest.raises(sql.exc.StatementError, match="every row the same rows.id"):
        connection.execute(rows.insert().from_select(["note"], sql.select(rows.c.note)))
    connection.execute(rows.insert().from_select(["id"], sql.select(rows.c.id + 10)))
    assert sorted(connection.scalars(sql.select(rows.c.id))) == [1, 2, 11, 12]


def test_a_sequences_own_methods_are_defaults_too(connection, open_generator):
    ids = open_generator("[events] kind=time format={uuid7}")
    defaults = [(sql.BigInteger, ids.sequence().next), (sql.Text, ids.sequence().next_text)]
    defaults += [(sql.Uuid, ids.sequence("events").next_uuid)]
    columns = (sql.Column(default.__name__, kind, default=default) for kind, default in defaults)
    (rows := sql.Table("rows", sql.MetaData(), *columns)).create(connection)
    connection.execute(rows.insert())
    number, text, event = connection.execute(rows.select()).one()
    assert (number, text, event.version) == (1, "2", 7)
