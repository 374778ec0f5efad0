"""How much of a model call a budget can pay for."""

from dataclasses import dataclass

MIN_OUTPUT_TOKENS = 128  # with less room than this, a reply would be cut off and its prompt wasted


@dataclass(frozen=True)
class Quote:
    """A model call before it is made. Prices are dollars a token, and zero where unknown."""

    prompt_tokens: int
    output_tokens: int
    input_price: float = 0
    output_price: float = 0
    priced: bool = True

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


def how_to_raise(limit: str) -> str:
    where = "under `budget` in the plan or request" if limit.startswith("max_") else "in config.toml"
    return f"Raise {limit} {where} to go further."
