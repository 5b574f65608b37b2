"""The URLs that browser.mjs calls. A test puts the guide's serializer and api_models.py in place."""

from idgen.django.rest_framework import BigIntegersAsStrings
from rest_framework import routers, serializers, viewsets

from .models import Line, Order, Receipt
from .serializers import LineSerializer

router = routers.SimpleRouter(trailing_slash=False)


def serializer(*mixins, **meta):
    return type("Serializer", (*mixins, serializers.ModelSerializer), {"Meta": type("Meta", (), meta)})


for path, each in {
    "orders": serializer(BigIntegersAsStrings, model=Order, fields=["id", "pk", "number", "count", "line_set"]),
    "lines": LineSerializer,
    "receipts": serializer(BigIntegersAsStrings, model=Receipt, fields="__all__"),
    "nested": serializer(BigIntegersAsStrings, model=Receipt, fields=["order_id", "lines"], depth=2),
    "plain": serializer(model=Line, fields="__all__"),
}.items():
    options = {"serializer_class": each, "queryset": each.Meta.model.objects.all()}
    router.register(path, type("View", (viewsets.ModelViewSet,), options), basename=path)

urlpatterns = router.urls
