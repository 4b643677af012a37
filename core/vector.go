package core

import (
	"encoding/binary"
	"math"
)

// A Vector is an embedding, as little-endian 32-bit floats: a fifth of its size in JSON.
type Vector []byte

const floatSize = 4

// Len counts the dimensions.
func (v Vector) Len() int { return len(v) / floatSize }

// At returns one component.
func (v Vector) At(i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(v[i*floatSize:]))
}

// Append adds one component.
func (v Vector) Append(component float32) Vector {
	return binary.LittleEndian.AppendUint32(v, math.Float32bits(component))
}
