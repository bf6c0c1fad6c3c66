// Label texts with a distilled folder: node predict.mjs FOLDER < texts.json
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import ort from "onnxruntime-node";

const folder = process.argv[2];
const read = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));
const config = read("config.json");
const tokenizerConfig = read("tokenizer_config.json");
const tokenizer = new Tokenizer(read("tokenizer.json"), tokenizerConfig);
const session = await ort.InferenceSession.create(join(folder, "model.onnx"), { intraOpNumThreads: 1 });
const frame = tokenizer.encode("").ids; // such as [CLS] and [SEP]
const room = (tokenizerConfig.model_max_length ?? Infinity) - frame.length;

async function run(ids) {
  const tensor = (values) => new ort.Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
  const outputs = await session.run({ input_ids: tensor(ids), attention_mask: tensor(ids.map(() => 1)) });
  return outputs.logits.data;
}

// A text longer than the window is read in several, which are averaged by their numbers of tokens.
async function logitsOf(text) {
  const ids = tokenizer.encode(text, { add_special_tokens: false }).ids;
  const logits = Object.keys(config.id2label).map(() => 0);
  for (let start = 0; start < ids.length; start += room) {
    const window = ids.slice(start, start + room);
    const own = await run([...frame.slice(0, 1), ...window, ...frame.slice(1)]);
    own.forEach((logit, at) => (logits[at] += (logit * window.length) / ids.length));
  }
  return logits;
}

function labelOf(logits) {
  const best = config.id2label[logits.indexOf(Math.max(...logits))];
  if (config.problem_type === "single_label_classification") return best;
  const likely = logits.flatMap((logit, at) => (logit > 0 ? [config.id2label[at]] : []));
  return likely.length || config.shorttune.none_applies ? likely : [best];
}

const labels = [];
for (const text of JSON.parse(readFileSync(0, "utf8"))) labels.push(labelOf(await logitsOf(text)));
console.log(JSON.stringify(labels));
