"""The models of api.py, with each way in which a key can appear in another row."""

from django.db import models
from idgen.django import IdField


class Order(models.Model):
    id = IdField("orders", primary_key=True)
    number = IdField("numbers", unique=True)
    count = models.IntegerField(default=3)


class Line(models.Model):
    id = IdField("lines", primary_key=True)
    order = models.ForeignKey(Order, models.CASCADE)


class Receipt(models.Model):
    order = models.OneToOneField(Order, models.CASCADE, primary_key=True)
    numbered = models.ForeignKey(Order, models.CASCADE, to_field="number", related_name="+")
    lines = models.ManyToManyField(Line)
    replaces = models.ForeignKey("self", models.CASCADE, null=True)
