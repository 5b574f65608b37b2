"""Drawn values that meet old rows, run by Django's own test command."""

import json
from pathlib import Path

import django
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.test import TestCase, override_settings

from . import models
from .cases import NARROW, config
from .models import Customer, Order, Seat, Shelf

KEYED = [(Order, {}), (Shelf, {})] + ([(models.Parcel, {"tenant": 7})] if django.VERSION >= (5, 2) else [])


def upsert(rows, by):
    target = by if connection.features.supports_update_conflicts_with_target else None
    return type(rows[0]).objects.bulk_create(rows, update_conflicts=True, update_fields=["note"], unique_fields=target)


def load(model, fields):
    Path("rows.json").write_text(json.dumps([{"model": model._meta.label, "fields": fields}]))
    call_command("loaddata", "rows.json", verbosity=0)


class Clashes(TestCase):
    def setUp(self):
        override = override_settings(IDGEN_CONFIG=config(NARROW))
        override.enable()
        self.addCleanup(override.disable)

    def test_no_way_of_saving_overwrites_the_row_whose_key_was_drawn(self):
        for model, tenant in KEYED:
            rows = model.objects
            rows.bulk_create(model(id=n, note="old", **tenant) for n in range(1, 50))
            first_tries = [
                model.save,
                lambda row: row.save(force_insert=True),
                lambda row: row.save_base(raw=True),
                lambda row, rows=rows: rows.bulk_create([row]),
                lambda row, rows=rows: rows.bulk_create([row], None, True),
                lambda row, tenant=tenant: upsert([row], by=[*tenant, "id"]),
            ]
            second_tries = [*first_tries, lambda row: row.save(update_fields=["note"])]
            second_tries += [lambda row, rows=rows: rows.bulk_update(iter([row]), ["note"])]
            for first_try in first_tries:
                row = model(note="new", **tenant)
                for save in [first_try, *second_tries]:
                    with self.assertRaises(IntegrityError), transaction.atomic():
                        save(row)
            for make in (rows.create, rows.get_or_create, rows.update_or_create):
                with self.assertRaises(IntegrityError), transaction.atomic():
                    make(note="new", **tenant)
            with self.assertRaises(IntegrityError), transaction.atomic():
                load(model, {"note": "new", **tenant})
            assert list(rows.values_list("note", flat=True)) == ["old"] * 49

    def test_keys_that_clash_with_nothing_are_drawn_or_kept(self):
        for model, tenant in KEYED:
            row = model(**tenant)
            with self.assertNumQueries(1):
                row.save()
            row.note = "changed"
            row.save()
            model.objects.bulk_create([model(**tenant), model(id=70, **tenant)])
            upsert([model(note="new", **tenant), model(id=70, note="imported", **tenant)], by=[*tenant, "id"])
            load(model, tenant)
            saved = [(1, "changed"), (2, ""), (3, "new"), (4, ""), (70, "imported")]
            assert list(model.objects.order_by("id").values_list("id", "note")) == saved

    def test_an_upsert_never_meets_an_old_row_by_a_number_that_it_drew(self):
        Seat.objects.create(hall=1, number=1, mail="a", note="old")
        with self.assertRaisesMessage(IntegrityError, "advance the sequence 'seats'"):
            upsert([Seat(hall=1, mail="b", note="new")], by=["hall", "number"])
        Seat.objects.create(hall=1, number=2, mail="c", note="old")
        upsert([Seat(hall=2, mail="d", note="new")], by=["hall", "number"])
        rows = Seat.objects.order_by("mail").values_list("hall", "number", "note")
        assert list(rows) == [(1, 1, "old"), (1, 2, "old"), (2, 2, "new")]

    def test_an_object_that_met_a_row_by_another_field_keeps_nothing_that_it_drew(self):
        Customer.objects.create(mail="old")
        met, *new = upsert([Customer(mail=mail, note="met") for mail in ["old", *map(str, range(450))]], by=["mail"])
        assert (met.pk, met.number, met.rank) == (None, None, None)
        assert not any(each.get_deferred_fields() for each in new)
        assert {(each.pk, each.number) for each in new} | {(1, 1)} == set(Customer.objects.values_list("id", "number"))
        assert Customer.objects.get(pk=1).note == "met"
        ignored, added = Customer.objects.bulk_create([Customer(mail="old"), Customer(mail="x")], ignore_conflicts=True)
        assert (ignored.pk, added.pk) == (None, Customer.objects.get(mail="x").pk)

    def test_an_object_that_has_the_key_of_the_row_that_it_met_has_its_number_too(self):
        Customer.objects.create(id=70, mail="old")
        (met,) = upsert([Customer(id=70, mail="old", note="met")], by=["id"])
        met.save()
        assert (met.number, *Customer.objects.values_list("number", "rank", "note").get()) == (1, 1, 1, "met")
