package pdf

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rc4"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"hash"
	"slices"
)

// padding stands for the empty password. The algorithms are those of ISO 32000-2, 7.6.
const padding = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"

// A lock is how a file's strings and streams are encrypted. The zero value
// leaves them alone.
type lock struct {
	key              []byte
	strings, streams name
}

// unlock decrypts a file that opens with no password, as one does that only
// forbids printing or copying. It reports whether this is such a file.
func (f *file) unlock() bool {
	d := f.dict(f.trailer["Encrypt"])
	number := func(key name) int { n, _ := f.resolve(d[key]).(float64); return int(n) }
	bytesOf := func(v value) []byte { s, _ := f.resolve(v).(literal); return []byte(s) }
	user, revision := bytesOf(d["U"]), number("R")
	if f.resolve(d["Filter"]) != name("Standard") || len(user) < len(padding) {
		return false
	}
	l, size := lock{strings: "V2", streams: "V2"}, min(max(number("Length")/8, 5), md5.Size)
	if number("V") >= 4 {
		method := func(key name) name {
			filter, _ := f.resolve(d[key]).(name)
			m, _ := f.resolve(f.dict(f.dict(d["CF"])[filter])["CFM"]).(name)
			return m
		}
		l.strings, l.streams, size = method("StrF"), method("StmF"), md5.Size
	}
	if revision >= 5 {
		l.key = modernKey(revision, user, bytesOf(d["UE"]))
	} else if ids := f.list(f.trailer["ID"]); len(ids) > 0 {
		seed := binary.LittleEndian.AppendUint32(append([]byte(padding), bytesOf(d["O"])...), uint32(number("P")))
		l.key = classicKey(revision, size, seed, bytesOf(ids[0]), user)
	}
	if l.key == nil {
		return false
	}
	f.lock = l
	for i, o := range f.objects {
		f.objects[i].value = l.decryptStrings(o, o.value)
		f.latest[o.number] = f.objects[i]
	}
	return true
}

// classicKey returns nil unless the empty password opens the file.
func classicKey(revision, size int, seed, id, user []byte) []byte {
	// The second ending is for a file that leaves its metadata in the clear.
	for _, ending := range [][]byte{nil, {0xff, 0xff, 0xff, 0xff}} {
		sum, check, rounds := md5.Sum(slices.Concat(seed, id, ending)), []byte(padding), 1
		if revision >= 3 {
			for range 50 {
				sum = md5.Sum(sum[:size])
			}
			digest := md5.Sum(append(check, id...))
			check, rounds = digest[:], 20
		}
		for round := range rounds {
			key := slices.Clone(sum[:size])
			for i := range key {
				key[i] ^= byte(round)
			}
			check = arcFour(key, check)
		}
		if bytes.HasPrefix(user, check) {
			return sum[:size]
		}
	}
	return nil
}

// modernKey is classicKey for AES-256.
func modernKey(revision int, user, wrapped []byte) []byte {
	if len(user) < 48 || len(wrapped) < 32 || !bytes.Equal(stretch(revision, user[32:40]), user[:32]) {
		return nil
	}
	return chained(cipher.NewCBCDecrypter, stretch(revision, user[40:48]), make([]byte, aes.BlockSize), wrapped[:32])
}

// stretch hashes the empty password with a salt.
func stretch(revision int, salt []byte) []byte {
	sum := sha256.Sum256(salt)
	key := sum[:]
	for round, last := 0, 0; revision > 5 && (round < 64 || last > round-32); round++ {
		mixed := chained(cipher.NewCBCEncrypter, key[:16], key[16:32], bytes.Repeat(key, 64))
		choice := 0
		for _, b := range mixed[:16] {
			choice += int(b)
		}
		h := [...]func() hash.Hash{sha256.New, sha512.New384, sha512.New}[choice%3]()
		h.Write(mixed)
		key, last = h.Sum(nil), int(mixed[len(mixed)-1])
	}
	return key[:32]
}

func (l lock) decryptStrings(o object, v value) value {
	switch v := v.(type) {
	case literal:
		return literal(l.decrypt(l.strings, o, []byte(v)))
	case []value:
		for i, item := range v {
			v[i] = l.decryptStrings(o, item)
		}
	case dict:
		for key, item := range v {
			v[key] = l.decryptStrings(o, item)
		}
	}
	return v
}

func (l lock) decrypt(method name, o object, sealed []byte) []byte {
	ownKey := func(salt string) []byte {
		id := []byte{byte(o.number), byte(o.number >> 8), byte(o.number >> 16), byte(o.generation), byte(o.generation >> 8)}
		sum := md5.Sum(slices.Concat(l.key, id, []byte(salt)))
		return sum[:min(len(l.key)+len(id), md5.Size)]
	}
	key := l.key
	switch method {
	case "V2":
		return arcFour(ownKey(""), sealed)
	case "AESV2":
		key = ownKey("sAlT")
	case "AESV3":
	default:
		return sealed
	}
	if len(sealed) < 2*aes.BlockSize {
		return nil
	}
	plain := chained(cipher.NewCBCDecrypter, key, sealed[:aes.BlockSize], sealed[aes.BlockSize:len(sealed)&^(aes.BlockSize-1)])
	return plain[:len(plain)-min(int(plain[len(plain)-1]), aes.BlockSize)]
}

func arcFour(key, data []byte) []byte {
	out := make([]byte, len(data))
	if c, err := rc4.NewCipher(key); err == nil {
		c.XORKeyStream(out, data)
	}
	return out
}

// chained applies AES to whole blocks. A key of the wrong size gives zeros.
func chained(mode func(cipher.Block, []byte) cipher.BlockMode, key, vector, data []byte) []byte {
	out := make([]byte, len(data))
	if block, err := aes.NewCipher(key); err == nil {
		mode(block, vector).CryptBlocks(out, data)
	}
	return out
}
