from django import template

from model.gpu import queue

register = template.Library()
register.filter("why_waiting", queue.why_waiting)
