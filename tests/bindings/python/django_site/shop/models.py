from django.db import models
from idgen.django import IdField, IntegerIdField, TextIdField, UuidIdField


class Order(models.Model):
    id = IdField("orders", primary_key=True)
    note = models.CharField(max_length=20, blank=True)


class Line(models.Model):
    id = IdField("lines", primary_key=True)
    order = models.ForeignKey(Order, models.CASCADE)
    item = models.CharField(max_length=20)


class Gift(Order):
    wish = models.CharField(max_length=20, blank=True)


class Archived(Order):
    class Meta:
        proxy = True


class Invoice(models.Model):
    id = TextIdField("invoices", primary_key=True, max_length=8)
    orders = models.ManyToManyField(Order)


class Ticket(models.Model):
    number = IdField("numbers", unique=True, editable=True, null=True)
    code = TextIdField("codes", unique=True, editable=True)


class Event(models.Model):
    id = UuidIdField("events", primary_key=True)
    note = models.CharField(max_length=20, blank=True)


class Shelf(models.Model):
    id = IntegerIdField("shelves", primary_key=True)
    event = models.ForeignKey(Event, models.CASCADE, null=True)
    note = models.CharField(max_length=20, blank=True)


class Customer(models.Model):
    id = IdField("customers", primary_key=True)
    number = IdField("customer numbers", unique=True)
    rank = IdField("customer ranks")
    mail = models.CharField(max_length=20, unique=True)
    note = models.CharField(max_length=20, blank=True)


class Seat(models.Model):
    hall = models.IntegerField()
    number = IdField("seats")
    mail = models.CharField(max_length=20, unique=True)
    note = models.CharField(max_length=20, blank=True)

    class Meta:
        unique_together = (("hall", "number"),)


if hasattr(models, "CompositePrimaryKey"):

    class Parcel(models.Model):
        pk = models.CompositePrimaryKey("tenant", "id")
        tenant = models.IntegerField()
        id = IdField("parcels")
        note = models.CharField(max_length=20, blank=True)
