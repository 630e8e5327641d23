package llmtest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
)

// The shape of the tiny model: one llama block over a vocabulary of bytes.
const (
	width          = 32
	trainedContext = 65536
	firstByteToken = 3 // after <unk>, <s> and </s>
	endToken       = 2
	vocabulary     = firstByteToken + 256 + 1
)

// tinyModel returns a GGUF file of about 100 kB, with seeded random weights.
//
// Noise alone would never close a string, so one channel of the embedding is
// constant, and the output layer reads it as a fixed liking for each token.
// Unconstrained, the model says nothing at all: any JSON that it writes was
// forced on it by the server's grammar.
func tinyModel() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var f gguf
	f.describe()

	noise := func(int, int) float32 { return float32(random.NormFloat64()) * 0.01 }
	one := func(int, int) float32 { return 1 }
	withChannel := func(value func(token int) float32) func(int, int) float32 {
		return func(token, channel int) float32 {
			if channel == 0 {
				return value(token)
			}
			return noise(token, channel)
		}
	}
	f.tensor("token_embd", vocabulary, withChannel(func(int) float32 { return 1 }))
	f.tensor("output", vocabulary, withChannel(liking))
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		f.tensor(name, 1, one)
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		f.tensor("blk.0."+name, width, noise)
	}
	return f.bytes()
}

// liking ranks tokens so that greedy sampling under a grammar writes one item
// in each list, the shortest strings allowed, and no white space. The ranks are
// far enough apart to survive a repetition penalty.
func liking(token int) float32 {
	const ascending = `,]}{"`
	switch b := token - firstByteToken; {
	case token == endToken:
		return 1 << (len(ascending) + 1)
	case b <= ' ' || b > '~' || b == '\\':
		return -2
	case strings.ContainsRune(ascending, rune(b)):
		return float32(int(2) << strings.IndexRune(ascending, rune(b)))
	}
	return 0
}

func (f *gguf) describe() {
	tokens, kinds := []string{"<unk>", "<s>", "</s>"}, []int32{2, 3, 3} // unknown, control
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, 6) // byte
	}
	tokens, kinds = append(tokens, "▁"), append(kinds, 1) // the space, a normal token

	f.key("general.architecture", ggufString, "llama")
	f.key("general.file_type", ggufUint32, uint32(0))
	f.key("llama.context_length", ggufUint32, uint32(trainedContext))
	f.key("llama.block_count", ggufUint32, uint32(1))
	f.key("llama.embedding_length", ggufUint32, uint32(width))
	f.key("llama.feed_forward_length", ggufUint32, uint32(width))
	f.key("llama.attention.head_count", ggufUint32, uint32(1))
	f.key("llama.attention.head_count_kv", ggufUint32, uint32(1))
	f.key("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-5))
	f.key("tokenizer.ggml.model", ggufString, "llama")
	f.key("tokenizer.ggml.tokens", ggufArray, ggufString, uint64(vocabulary), tokens)
	f.key("tokenizer.ggml.token_type", ggufArray, ggufInt32, uint64(vocabulary), kinds)
	f.key("tokenizer.ggml.scores", ggufArray, ggufFloat32, uint64(vocabulary), make([]float32, vocabulary))
	f.key("tokenizer.ggml.eos_token_id", ggufUint32, uint32(endToken))
	f.key("tokenizer.chat_template", ggufString, "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}")
}

// The types of value in GGUF metadata.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufString  uint32 = 8
	ggufArray   uint32 = 9
)

// gguf builds a version 3 file of float32 tensors.
type gguf struct {
	keys, tensors         uint64
	metadata, index, data bytes.Buffer
}

func (f *gguf) key(name string, value ...any) {
	f.keys++
	put(&f.metadata, name)
	put(&f.metadata, value...)
}

// tensor adds rows of the model's width, each a multiple of the alignment.
func (f *gguf) tensor(name string, rows int, weight func(row, column int) float32) {
	f.tensors++
	shape := []uint64{width, uint64(rows)}
	if rows == 1 {
		shape = shape[:1]
	}
	put(&f.index, name+".weight", uint32(len(shape)), shape, uint32(0), uint64(f.data.Len()))
	for i := range rows * width {
		put(&f.data, weight(i/width, i%width))
	}
}

func (f *gguf) bytes() []byte {
	const alignment = 32
	var b bytes.Buffer
	put(&b, []byte("GGUF"), uint32(3), f.tensors, f.keys, f.metadata.Bytes(), f.index.Bytes())
	put(&b, make([]byte, -b.Len()&(alignment-1)), f.data.Bytes())
	return b.Bytes()
}

func put(b *bytes.Buffer, values ...any) {
	for _, value := range values {
		switch v := value.(type) {
		case string:
			put(b, uint64(len(v)), []byte(v))
		case []string:
			for _, s := range v {
				put(b, s)
			}
		default:
			_ = binary.Write(b, binary.LittleEndian, v) // v has a fixed size, and b grows
		}
	}
}
