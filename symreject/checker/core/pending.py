from symreject.checker.core.rule import Unproved


def reduce(node, context):
    raise Unproved("not yet")
