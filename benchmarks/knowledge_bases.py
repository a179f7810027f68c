"""Knowledge bases of many shapes, as MeTTa text."""

import random
from collections.abc import Iterable


def link(a: object, b: object, kind: str = "Inheritance", strength: float = 0.9) -> str:
    return f"(({kind} {a} {b}) (stv {strength} 0.9))"


def fact(term: object, strength: float = 0.9) -> str:
    return f"({term} (stv {strength} 0.9))"


def base_rate(term: object, strength: float) -> str:
    return f"(= (STV {term}) (stv {strength} 0.9))"


def text(statements: Iterable[str]) -> str:
    return "\n".join(statements) + "\n"


def taxonomy(links: int) -> str:
    """Concept n lies below concept (n − 1) // 4."""
    return text(link(f"c{n}", f"c{(n - 1) // 4}") for n in range(1, links + 1))


def above(concept: int, levels: int) -> int:
    return above((concept - 1) // 4, levels - 1) if levels else concept


def implication_tree(size: int) -> str:
    links = (link(f"p{(n - 1) // 4}", f"p{n}", "Implication") for n in range(1, size))
    return text([fact("p0"), *links])


def hub(size: int) -> str:
    return text([link("hub", "top"), *(link(f"c{n}", "hub") for n in range(size))])


def rated_hub(size: int) -> str:
    """With the base rates that it takes to cross the hub."""
    return hub(size) + text([base_rate("$x", 0.1), base_rate("hub", 0.5)])


def chain(size: int, kind: str = "Inheritance") -> str:
    return text([fact("c0"), *(link(f"c{n}", f"c{n + 1}", kind, 0.99) for n in range(size))])


def dense_cycles(size: int, kind: str = "Inheritance") -> str:
    """Every concept links to every other, except the first to the last."""
    pairs = [(a, b) for a in range(size) for b in range(size) if 0 < abs(a - b) < size - 1]
    return text([fact("c0"), *(link(f"c{a}", f"c{b}", kind, 0.6) for a, b in pairs)])


def social(people: int) -> str:
    """News passes between acquaintances, by one rule with two variables."""
    rng = random.Random(0)
    rule = link("(knows $a $b)", "(Implication (informed $a) (informed $b))", "Implication", 0.7)
    pairs = [(rng.randrange(b), b) for b in range(1, people) for _ in range(2)]
    return text([rule, fact("(informed p0)"), *(fact(f"(knows p{a} p{b})") for a, b in pairs)])


def many_rules(count: int) -> str:
    """A taxonomy written as rules with a variable."""
    rules = (
        link(f"(Inheritance $x c{n})", f"(Inheritance $x c{(n - 1) // 4})", "Implication")
        for n in range(1, count + 1)
    )
    return text([link("it", f"c{count}"), *rules])
