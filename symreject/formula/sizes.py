"""Limits on the numbers that SymPy works out by itself, in steps that nothing can interrupt."""

import sympy as sp

MOST_DIGITS = 4000
_MOST_ROOTED_DIGITS = 1000  # SymPy tries to factor the number
_MOST_FACTORIAL = 1400  # 1400! has 3,799 digits
_GROWING = {sp.factorial, sp.gamma, sp.loggamma, sp.binomial, sp.beta, sp.polygamma, sp.harmonic, sp.zeta}
_GROWING |= {sp.lowergamma, sp.uppergamma, sp.RisingFactorial, sp.FallingFactorial, sp.factorial2, sp.expint}


def refuse_huge(head: object, args: tuple[sp.Basic, ...]) -> None:
    """Raise `OverflowError` if building `head(*args)` would compute a number past the limits."""
    if head is sp.Pow and args[1].is_Rational and not args[0].is_Matrix:
        # SymPy raises every numeric factor of the base at once.
        factors = (factor.as_base_exp() for factor in sp.Mul.make_args(args[0]))
        bits = sum(abs(e) * (abs(b.p) * b.q - 1).bit_length() for b, e in factors if b.is_Rational and e.is_Rational)
        if bits and bits * abs(args[1]) > 3.3 * MOST_DIGITS:
            raise OverflowError(f"a power of more than {MOST_DIGITS} digits")
        if not args[1].is_Integer and bits > 3.3 * _MOST_ROOTED_DIGITS:
            raise OverflowError(f"a root of a number of more than {_MOST_ROOTED_DIGITS} digits")
    elif head is sp.exp:
        for term in sp.Add.make_args(args[0]):
            count, factor = term.as_coeff_Mul()
            if isinstance(factor, sp.log):
                refuse_huge(sp.Pow, (factor.args[0], count))
    elif head in _GROWING and not (head is sp.binomial and args[1].free_symbols):
        sizes = [abs(arg) for arg in args if arg.is_Rational and arg.q <= 6]
        if sizes and (min if head is sp.binomial else max)(sizes) > _MOST_FACTORIAL:
            raise OverflowError(f"{getattr(head, '__name__', head)} of a number above {_MOST_FACTORIAL}")
