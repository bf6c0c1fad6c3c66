import numpy as np
import onnx
import torch
from transformers import BertConfig, BertModel

from tuner.distilling.bodies import Layers
from tuner.distilling.exporting import export
from tuner.distilling.network import StudentNetwork
from tuner.serving.network import open_session


def test_a_transformer_in_int8_answers_as_in_floats_whatever_its_companions():
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    student = StudentNetwork(Layers(BertModel(BertConfig(vocab_size=200, **sizes)), 2, tuned=False), 3).eval()
    ids = torch.randint(200, (64, 9))
    mask = torch.ones_like(ids)
    with torch.no_grad():
        features = student.standardise(student.features(ids, mask))
        student.locate_classes(features, student.head(features).softmax(dim=1))
        student.scale_novelty(features, np.linspace(0, 1, 64))
        expected = student(ids, mask)[0].numpy()
    model = export(student, [(ids[:32], mask[:32])])
    assert [node.op_type for node in onnx.load_from_string(model).graph.node].count("MatMulInteger") == 12

    def logits(rows):
        feed = {"input_ids": ids[rows].numpy(), "attention_mask": mask[rows].numpy()}
        return open_session(model, 1).run(["logits"], feed)[0]

    assert np.abs(logits(slice(None)) - expected).mean() < 0.05 * expected.std()
    np.testing.assert_allclose(logits(slice(5, 6)), logits(slice(None))[5:6], atol=1e-4)
