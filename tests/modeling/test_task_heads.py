import pytest
import transformers

from knowfuse.modeling import task_heads


class OwnEncoder(transformers.BertModel):
    pass


@pytest.mark.parametrize("name", [name for name in dir(task_heads) if name.endswith("Head")])
def test_a_method_can_put_its_own_encoder_under_every_head(tiny_bert, name):
    head = getattr(task_heads, name)
    stock, own = (
        head.from_pretrained(tiny_bert),
        type(name, (head,), {"encoder_class": OwnEncoder}).from_pretrained(tiny_bert),
    )
    assert type(own.bert) is OwnEncoder
    assert own.bert.state_dict().keys() == stock.bert.state_dict().keys()
    assert own.bert.encoder.layer[1].output.dense.weight.equal(stock.bert.encoder.layer[1].output.dense.weight)
