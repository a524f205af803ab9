// Package address reads IP addresses as logs write them, with no allocation for IPv4.
package address

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"strings"

	"logkiln/internal/batch"
)

// ParseV4 reads a dotted IPv4 address. Padding zeros, as some appliances write, are decimal.
// It does not branch on the widths of the parts, which no processor can predict.
func ParseV4(text string) (ip uint32, ok bool) {
	b := batch.Bytes(text)
	if len(b) == len("1.2.3.4") && b[0] != '.' {
		b = append(append(make([]byte, 0, 8), '0'), b...)
	}
	if len(b) < 8 || len(b) > 15 {
		return 0, false
	}
	last := len(b) - 8
	ends := notDigits(binary.LittleEndian.Uint64(b)) | notDigits(binary.LittleEndian.Uint64(b[last:]))<<last | 1<<len(b)
	if bits.OnesCount32(ends) != 4 {
		return 0, false
	}
	start := 0
	for i := range 4 {
		end := bits.TrailingZeros32(ends)
		if uint(end-start-1) > 2 || i < 3 && b[end] != '.' {
			return 0, false
		}
		// Four bytes that hold the part are shifted so that its digits end the word.
		at := start + (len(b)-4-start)&((len(b)-4-start)>>63)
		digits := binary.LittleEndian.Uint32(b[at:]) >> (8 * (start - at) & 31) << (8 * (4 - end + start) & 31)
		part := digits>>8&15*100 + digits>>16&15*10 + digits>>24&15
		if part > 255 {
			return 0, false
		}
		ip, start, ends = ip<<8|part, end+1, ends&(ends-1)
	}
	return ip, true
}

// notDigits returns a bit for each of eight bytes. It may set more after a byte past ASCII.
func notDigits(eight uint64) uint32 {
	const ones, top = 0x0101010101010101, 0x8080808080808080
	values := eight ^ '0'*ones
	// The multiplication moves the top bit of each byte into the top byte.
	return uint32((values + (0x80-10)*ones | values) & top * 0x0002040810204081 >> 56)
}

// V4 returns the address that ParseV4 gave as a number.
func V4(ip uint32) netip.Addr {
	return netip.AddrFrom4([4]byte{byte(ip >> 24), byte(ip >> 16), byte(ip >> 8), byte(ip)})
}

// Parse reads an IPv4 or IPv6 address. It drops a port (192.0.2.1:80, [::1]:80) and a zone
// (fe80::1%eth0), and returns ::ffff:192.0.2.1 as IPv4.
func Parse(text string) (netip.Addr, bool) {
	if ip, ok := ParseV4(text); ok {
		return V4(ip), true
	}
	host, rest, found := strings.Cut(text, ":")
	if !found {
		return netip.Addr{}, false
	}
	if ip, ok := ParseV4(host); ok && isPort(rest) {
		return V4(ip), true
	}
	if inside, ok := strings.CutPrefix(text, "["); ok {
		text, _, _ = strings.Cut(inside, "]")
	}
	text, _, _ = strings.Cut(text, "%")
	addr, err := netip.ParseAddr(text)
	return addr.Unmap(), err == nil
}

func isPort(text string) bool {
	return text != "" && strings.Trim(text, "0123456789") == ""
}

// Number returns an IPv4 address as a number.
func Number(addr netip.Addr) uint32 {
	bytes := addr.As4()
	return binary.BigEndian.Uint32(bytes[:])
}

// ParseNetwork reads a network such as 10.0.0.0/8, or an address as the network of it alone.
func ParseNetwork(text string) (netip.Prefix, bool) {
	if single, ok := Parse(text); ok {
		return netip.PrefixFrom(single, single.BitLen()), true
	}
	network, err := netip.ParsePrefix(text)
	return network, err == nil
}
