package sumlist

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
)

// A jsonLine is what "sum --json" prints for a file, as far as a check needs it.
type jsonLine struct {
	Path      string `json:"path"`
	ExactPath []byte `json:"path_base64"`

	CRC32C    jsonValue `json:"crc32c"`
	CRC32     jsonValue `json:"crc32"`
	CRC64NVME jsonValue `json:"crc64nvme"`

	Offset   jsonCount  `json:"offset"`
	Size     *jsonCount `json:"size"`
	PartSize jsonCount  `json:"part_size"`

	// OK is only in the report of a check, whose checksums are those that the files
	// were found to have, damaged or not.
	OK *bool `json:"ok"`
}

// A jsonValue is the text of a string or a number. It is empty for null.
type jsonValue string

func (v *jsonValue) UnmarshalJSON(text []byte) error {
	if text[0] == '"' || text[0] == 'n' {
		return json.Unmarshal(text, (*string)(v))
	}
	*v = jsonValue(text)
	return nil
}

// A jsonCount is a whole number, which Google's APIs quote and some programs end in ".0".
type jsonCount int64

func (c *jsonCount) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	n, err := strconv.ParseUint(strings.TrimSuffix(strings.Trim(string(text), `"`), ".0"), 10, 63)
	*c = jsonCount(n)
	return err
}

// parseJSON returns no claims for JSON that names no file, or whose checksum is misspelled.
func parseJSON(line string) (claims []Claim, isJSON bool) {
	var j jsonLine
	if json.Unmarshal([]byte(line), &j) != nil {
		return nil, json.Valid([]byte(line))
	}
	if j.ExactPath != nil {
		j.Path = string(j.ExactPath)
	}
	if j.Path == "" || strings.Contains(j.Path, "\x00") || j.OK != nil {
		return nil, true
	}
	claim := Claim{Name: j.Path, Offset: int64(j.Offset), PartSize: int64(j.PartSize), Size: (*int64)(j.Size)}
	texts := [crc.Count]jsonValue{crc.CRC32C: j.CRC32C, crc.CRC32: j.CRC32, crc.CRC64NVME: j.CRC64NVME}
	noCRC := texts == [crc.Count]jsonValue{}
	if noCRC {
		return []Claim{claim}, true
	}
	for a, text := range texts {
		if expected, ok := parseTagged(string(text), crc.Algorithm(a)); ok {
			claim.Expected = expected
			return []Claim{claim}, true
		}
	}
	return nil, true
}
