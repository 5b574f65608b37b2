"""The fields in use, run by Django's own test command."""

import json
import pickle
import tempfile
import uuid
from pathlib import Path

import django
import idgen
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.forms import modelform_factory
from django.test import TestCase, override_settings
from django.test.utils import CaptureQueriesContext
from idgen.django import IdField, IntegerIdField, TextIdField, UuidIdField, generator

from .models import Archived, Event, Gift, Invoice, Line, Order, Shelf, Ticket

# Above 32 bits, and not where an auto-incremented column would start.
FIRST = 5_000_000_000
NARROW = "[events] kind=time format={uuid7} [shelves] max_id=2147483647"


def config(more=""):
    return f"store=file:{tempfile.mkdtemp(dir='.')} {more}"


class Fields(TestCase):
    def setUp(self):
        override = override_settings(IDGEN_CONFIG=config(f"start={FIRST} [invoices] start=1 format=INV-{{n:4}}"))
        override.enable()
        self.addCleanup(override.disable)

    def statements(self, work):
        with CaptureQueriesContext(connection) as queries:
            work()
        return [query["sql"].split()[0] for query in queries]

    def test_a_new_row_draws_at_save_and_costs_one_insert(self):
        for model, key in [(Order, FIRST), (Archived, FIRST + 1), (Invoice, "INV-0001")]:
            row = model()
            row.full_clean()
            assert row.pk is None
            assert self.statements(row.save) == ["INSERT"]
            row.save()
            assert row.pk == model.objects.get(pk=key).pk == pickle.loads(pickle.dumps(row)).pk

    def test_the_managers_draw_only_for_rows_that_they_make(self):
        assert Order.objects.create(note="a").pk == FIRST
        assert Order.objects.get_or_create(note="a") == (Order(FIRST), False)
        assert Order.objects.get_or_create(note="b") == (Order(FIRST + 1), True)
        assert Order.objects.update_or_create(note="b", defaults={"note": "c"}) == (Order(FIRST + 1), False)
        assert Order.objects.update_or_create(note="d") == (Order(FIRST + 2), True)

    def test_bulk_create_gives_every_object_its_values_in_one_insert(self):
        orders = [Order(), Order(id=7), Order()]
        assert self.statements(lambda: Order.objects.bulk_create(orders)) == ["INSERT"]
        assert [order.pk for order in orders] == [FIRST, 7, FIRST + 1]
        assert Line.objects.bulk_create([Line(order=orders[2])], ignore_conflicts=True)[0].pk == Line.objects.get().pk
        assert [each.pk for each in Invoice.objects.bulk_create([Invoice(), Invoice()])] == ["INV-0001", "INV-0002"]
        ticket = Ticket.objects.bulk_create([Ticket()])[0]
        assert (ticket.number, ticket.code) == Ticket.objects.values_list("number", "code").get() == (FIRST, str(FIRST))

    def test_an_explicit_id_is_kept_and_saves_as_an_auto_fields_does(self):
        Order(id=0).save()
        Order.objects.create(id=7)
        Order(id=7, note="changed").save()
        Order(id=0, note="too").save(update_fields=["note"])
        assert list(Order.objects.order_by("id").values_list("id", "note")) == [(0, "too"), (7, "changed")]
        assert generator().metrics() == ""

    def test_a_drawn_id_never_overwrites_a_row_even_when_it_is_saved_again(self):
        loaded = Order.objects.get(pk=Order.objects.create(id=1, note="old").pk)
        loaded.pk, loaded.note = None, "copy"
        attempts = [(row, row.save) for row in (Order(), Archived(), Gift(), loaded)]
        attempts += [(in_bulk := Order(), lambda: Order.objects.bulk_create([in_bulk]))]
        Order.objects.bulk_create(Order(id=FIRST + n, note="old") for n in range(len(attempts)))
        for row, insert in attempts:
            with self.assertRaises(IntegrityError), transaction.atomic():
                insert()
            with self.assertRaisesMessage(IntegrityError, "advance the sequence 'orders'"):
                row.save()
        assert set(Order.objects.values_list("note", flat=True)) == {"old"}
        loaded.pk = None
        loaded.save()
        loaded.save()
        assert Order.objects.get(note="copy").pk == FIRST + len(attempts)

    def test_an_object_whose_insert_failed_for_another_cause_keeps_its_key_and_can_be_saved(self):
        order = Order(note=None)
        with self.assertRaises(IntegrityError), transaction.atomic():
            order.save()
        order.note = "mended"
        order.save()
        assert self.statements(order.save) == ["UPDATE"]
        assert Order.objects.values_list().get() == (FIRST, "mended")

    def test_loaddata_never_overwrites_a_row_with_a_key_that_it_drew(self):
        Order.objects.create(id=FIRST, note="old")
        Path("rows.json").write_text(json.dumps([{"model": "shop.order", "fields": {"note": "new"}}]))
        with self.assertRaisesMessage(IntegrityError, "advance the sequence 'orders'"):
            call_command("loaddata", "rows.json", verbosity=0)
        assert Order.objects.get().note == "old"

    def test_a_row_without_its_key_is_saved_as_a_copy(self):
        Order.objects.create(note="same")
        copy = Order.objects.get()
        copy.pk = None
        assert self.statements(copy.save) == ["INSERT"]
        copy.pk = None
        Order.objects.bulk_create([copy])
        assert sorted(Order.objects.filter(note="same").values_list("id", flat=True)) == [FIRST, FIRST + 1, FIRST + 2]

    def test_relations_hold_the_whole_key(self):
        order = Order()
        line = Line(order=order)
        with self.assertRaisesMessage(ValueError, "unsaved related object"):
            line.save()
        order.save()
        line.save()
        Invoice.objects.create().orders.add(order)
        assert Line.objects.get(order__invoice="INV-0001").order_id == FIRST

    def test_a_child_table_shares_its_parents_key(self):
        gift = Gift(note="parent", wish="child")
        assert self.statements(gift.save) == ["INSERT", "INSERT"]
        assert gift.pk == gift.id == Order.objects.get().gift.pk == FIRST
        gift.pk = gift.id = None
        gift.save()
        assert (gift.pk, Gift.objects.count()) == (FIRST + 1, 2)

    def test_a_field_that_is_no_key_draws_whenever_it_is_saved_empty(self):
        ticket = Ticket.objects.create()
        ticket.save()
        assert (ticket.number, ticket.code) == (FIRST, str(FIRST))
        Ticket.objects.update(number=None)
        Ticket.objects.get().save()
        assert Ticket.objects.values_list("number", "code").get() == (FIRST + 1, str(FIRST))

    def test_forms_leave_the_key_out_and_an_editable_field_may_be_blank(self):
        form = modelform_factory(Order, fields="__all__")({"id": "7", "note": "a"})
        assert list(form.fields) == ["note"]
        assert form.save().pk == FIRST
        ticket_form = modelform_factory(Ticket, fields="__all__")
        assert ticket_form({"number": "", "code": ""}).save().code == str(FIRST)
        assert ticket_form({"number": "3", "code": "mine"}).save().number == 3
        with self.assertRaises(ValidationError):
            Ticket(number=3).full_clean()

    def test_the_admin_adds_and_changes_an_order_with_its_lines(self):
        self.client.force_login(User.objects.create_superuser("admin"))
        assert self.client.get("/admin/shop/order/add/").status_code == 200
        form = {"line_set-TOTAL_FORMS": 2, "line_set-INITIAL_FORMS": 0, "line_set-0-item": "tea"}
        assert self.client.post("/admin/shop/order/add/", form).status_code == 302
        page = f"/admin/shop/order/{FIRST}/change/"
        self.assertContains(self.client.get(page), f'name="line_set-0-id" value="{FIRST}"')
        form |= {"line_set-INITIAL_FORMS": 1, "line_set-0-id": FIRST, "line_set-1-item": "milk"}
        assert self.client.post(page, form).status_code == 302
        assert list(Line.objects.order_by("id").values_list()) == [(FIRST, FIRST, "tea"), (FIRST + 1, FIRST, "milk")]

    def test_loaddata_keeps_a_key_and_draws_a_missing_one(self):
        rows = [{"model": "shop.order", "pk": 7, "fields": {}}, {"model": "shop.order", "fields": {}}]
        Path("rows.json").write_text(json.dumps(rows))
        call_command("loaddata", "rows.json", verbosity=0)
        assert sorted(Order.objects.values_list("id", flat=True)) == [7, FIRST]

    async def test_async_saves_draw(self):
        await (order := Order()).asave()
        orders = [order, await Order.objects.acreate(), *await Order.objects.abulk_create([Order()])]
        assert [each.pk for each in orders] == [FIRST, FIRST + 1, FIRST + 2]

    def test_overrides_nest_and_close_only_their_own_generator(self):
        outer = generator()
        Order.objects.create()
        with override_settings(IDGEN_CONFIG=config("start=40")):
            inner = generator()
            assert Order.objects.create().pk == 40
        assert generator() is outer
        assert Order.objects.create().pk == FIRST + 1
        self.assertRaises(idgen.ClosedError, inner.next)

    def test_a_failed_draw_names_its_cause_and_writes_nothing(self):
        for setting, error, cause in [
            (None, ImproperlyConfigured, "shop.Invoice.id needs settings.IDGEN_CONFIG"),
            (Path("ids"), ImproperlyConfigured, "must be a str"),
            (config("stpe=5"), idgen.ConfigError, "stpe"),
            (config("format=INVOICE-{n}"), idgen.InvalidError, "max_length is 8"),
        ]:
            invoice = Invoice()
            with override_settings(IDGEN_CONFIG=setting), self.assertRaisesMessage(error, cause), transaction.atomic():
                invoice.save()
            assert (invoice.pk, Invoice.objects.count()) == (None, 0)
        assert Invoice.objects.bulk_create([invoice])[0].pk == "INV-0001"

    def test_uuid_and_integer_keys_are_drawn_or_kept(self):
        with override_settings(IDGEN_CONFIG=config(f"{NARROW} start=2147483646")):
            event = Event()
            assert self.statements(event.save) == ["INSERT"]
            events = [event, *Event.objects.bulk_create([Event(), Event()])]
            assert [(type(each.pk), each.pk.version) for each in events] == [(uuid.UUID, 7)] * 3
            assert list(Event.objects.order_by("id")) == events
            assert Event.objects.create(id=uuid.UUID(int=7)).pk == Event.objects.get(pk=uuid.UUID(int=7)).pk
            assert Event.objects.bulk_create([Event()], ignore_conflicts=True)[0].pk > events[2].pk
            Shelf.objects.bulk_create([Shelf(id=7, event=event), Shelf(event=event)])
            Shelf.objects.create(event=event)
            assert sorted(event.shelf_set.values_list("id", flat=True)) == [7, 2**31 - 2, 2**31 - 1]
            with self.assertRaises(idgen.ExhaustedError), transaction.atomic():
                Shelf.objects.create()

    def test_a_sequence_that_does_not_suit_its_column_is_refused_by_check_and_by_each_draw(self):
        for model, sections, cause in [
            (Shelf, "", "max_id=2147483647"),
            (Shelf, "[shelves] max_id=2147483648", "goes up to 2147483648"),
            (Shelf, "[shelves] kind=time", "64-bit column"),
            (Shelf, "[shelves] reset=year format=S{date:%Y}-{n}", "only text"),
            (Event, "[events] kind=time", "format={uuid7}"),
        ]:
            with override_settings(IDGEN_CONFIG=config(sections)):
                (problem,) = model.check()
                assert (problem.id, problem.is_serious(), cause in problem.msg) == ("idgen.E002", True, True), problem
                assert generator().metrics() == ""
                with self.assertRaisesMessage(idgen.InvalidError, cause), transaction.atomic():
                    model.objects.create()
        for setting, problems in [(f"store=${{NOT_SET}} {NARROW}", []), (config("stpe=5"), ["idgen.W001"] * 2)]:
            with override_settings(IDGEN_CONFIG=setting):
                assert [problem.id for problem in Shelf.check() + Event.check()] == problems

    def test_a_verbose_name_may_follow_the_sequence(self):
        for field in (IdField, IntegerIdField, TextIdField, UuidIdField):
            assert field("a", "number").clone().deconstruct()[2:] == ([], {"sequence": "a", "verbose_name": "number"})

    def test_check_refuses_a_default(self):
        defaults = [{"default": 0}, {"default": str}] + [{"db_default": 5}] * (django.VERSION >= (5,))
        for options in [*defaults, {}, {"default": None}]:
            field = IdField("a", **options)
            field.set_attributes_from_name("number")
            field.model = Ticket
            assert [problem.id for problem in field.check()] == ["idgen.E001"] * (options in defaults)

    def test_migrations_get_only_the_options_that_were_given(self):
        for field in (IdField, TextIdField):
            for options in ({}, {"primary_key": True}, {"editable": True, "blank": False, "max_length": 9}):
                expected = (None, f"idgen.django.{field.__name__}", [], {"sequence": "a", **options})
                assert field("a", **options).clone().deconstruct() == expected
