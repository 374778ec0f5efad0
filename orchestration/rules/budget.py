"""How much of a model call a budget can pay for."""

from dataclasses import dataclass, replace

MIN_OUTPUT_TOKENS = 128  # with less room than this, a reply would be cut off and its prompt wasted
MARGIN_SHARE = 4  # a margin takes at most one part in so many of what the budget has to spare


@dataclass(frozen=True)
class Quote:
    """A model call before it is made. Prices are dollars a token, and zero where unknown."""

    prompt_tokens: int
    output_tokens: int
    input_price: float = 0
    output_price: float = 0
    priced: bool = True
    model: str = ""

    def cost(self, output_tokens: int) -> float:
        return self.prompt_tokens * self.input_price + output_tokens * self.output_price

    @property
    def least_output(self) -> int:
        return min(MIN_OUTPUT_TOKENS, self.output_tokens)


def affordable(quote: Quote, tokens: int, dollars: float) -> int:
    """The most output tokens that the call may ask for with this much left; 0 if the call is not worth making."""
    output = min(quote.output_tokens, tokens - quote.prompt_tokens)
    spare = dollars - quote.cost(0)
    if quote.cost(output) > max(dollars, 0):
        output = int(spare / quote.output_price) if spare > 0 else 0
    return output if output >= quote.least_output else 0


def margin(quote: Quote, output: int, tokens: int, dollars: float) -> int:
    """The tokens to hold beyond `output`, at most as many again.

    A reply is measured without a tokenizer as it arrives. Without a margin, one near its limit could be hung up on.
    """
    most = affordable(replace(quote, output_tokens=output * (1 + MARGIN_SHARE)), tokens, dollars)
    return max(most - output, 0) // MARGIN_SHARE


def how_to_raise(limit: str) -> str:
    where = "under `budget` in the plan or request" if limit.startswith("max_") else "in config.toml"
    return f"Raise {limit} {where} to go further."
