// Numbers and phrases as people read them.

export const number = (value) => value.toLocaleString("en-US");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The ledger's messages begin in lower case, and have no full stop. */
export const sentence = (text) => capital(String(text)).replace(/(?<![.?!])$/, ".");

/** A share that is not quite none or all is never rounded to either. */
export function percent(rate) {
  if (rate > 0 && rate < 0.001) return "<0.1%";
  if (rate < 1 && rate > 0.999) return ">99.9%";
  return `${Number((rate * 100).toFixed(1))}%`;
}

/** Whether the texts hold each word that was typed, in any order and letter case, with or without accents. */
export function mentions(typed, ...texts) {
  const plain = (text) =>
    text
      .normalize("NFKD")
      .replace(/(?<=\p{Script=Latin})\p{M}+|(?<=\d),(?=\d{3})/gu, "")
      .toLowerCase()
      .replaceAll("ß", "ss")
      .replace(/[-_]/g, " ");
  const whole = plain(texts.filter(Boolean).join(" "));
  return plain(typed)
    .split(/\s+/)
    .every((word) => whole.includes(word));
}
