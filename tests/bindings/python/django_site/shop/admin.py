from django.contrib import admin

from .models import Line, Order


class Lines(admin.TabularInline):
    model = Line


admin.site.register(Order, inlines=[Lines])
