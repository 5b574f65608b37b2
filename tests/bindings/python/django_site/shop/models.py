from django.db import models
from idgen.django import IdField, TextIdField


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
