package timestamp

import (
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

// Month returns the month that a word names, in full or abbreviated, in English or
// in the languages that systems most often print dates in. It is 0 for any other word.
func Month(word string) time.Month {
	const english = "janfebmaraprmayjunjulaugsepoctnovdec"
	if len(word) == 3 { // nearly every log
		for i := 0; i < len(english); i += 3 {
			if word[2]|0x20 == english[i+2] && word[1]|0x20 == english[i+1] && word[0]|0x20 == english[i] {
				return time.Month(i/3 + 1)
			}
		}
	}
	var buf [longestMonth]byte
	folded := buf[:0]
	for _, r := range strings.TrimSuffix(word[:min(len(word), longestMonth)], ".") {
		folded = utf8.AppendRune(folded, unicode.ToLower(r))
	}
	return monthNames()[string(folded)]
}

var monthNames = sync.OnceValue(func() map[string]time.Month {
	months := make(map[string]time.Month)
	for i, names := range [...]string{
		"jan january januar jän janv janvier ene enero gen gennaio janeiro januari sty led tammi oca ian янв січ 1月 1월",
		"feb february februar févr fév février febrero febbraio fev fevereiro februari lut úno helmi şub фев лют 2月 2월",
		"mar march mär märz mrz mars marzo março mrt maart marts bře maalis márc мар бер 3月 3월",
		"apr april avr avril abr abril aprile kwi dub huhti nis ápr апр кві 4月 4월",
		"may mai mayo mag maggio maio mei maj kvě touko máj мая май тра 5月 5월",
		"jun june juni juin junio giu giugno junho cze čen kesä haz iun jún июн чер 6月 6월",
		"jul july juli juil juill juillet julio lug luglio julho lip čec heinä tem iul júl июл лип 7月 7월",
		"aug august août aoû ago agosto augustus augusti sie srp elo ağu авг сер 8月 8월",
		"sep sept september septembre septiembre set settembre setembro wrz zář syys eyl szept сен вер 9月 9월",
		"oct october okt oktober octobre octubre ott ottobre out outubro paź říj loka eki окт жов 10月 10월",
		"nov november novembre noviembre novembro lis marras kas ноя лис 11月 11월",
		"dec december dez dezember déc décembre dic diciembre dicembre dezembro des gru pro joulu ara дек гру 12月 12월",
	} {
		for name := range strings.FieldsSeq(names) {
			months[name] = time.Month(i + 1)
		}
	}
	return months
})
