from django.db import models

from nivid.django import NividCharField, NividField, NividUUIDField


class User(models.Model):
    id = NividField("users", primary_key=True)
    name = models.CharField(max_length=20, default="")


class Admin(User):
    pass


class Order(models.Model):
    id = NividField("orders", key="user", primary_key=True)
    number = NividCharField("invoices", key="user", max_length=20, unique=True)
    trace = NividUUIDField(null=True)
    user = models.ForeignKey(User, models.CASCADE)


class Seat(models.Model):
    id = NividField("seats", primary_key=True)
    number = NividField("tenants", key="tenant")
    tenant = models.CharField(max_length=20)


class MistakenSeat(models.Model):
    id = NividField("tenants", key="tenant", primary_key=True)
    tenant = models.CharField(max_length=20)
