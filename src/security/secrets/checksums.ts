/** Each takes letters and digits alone, without separators. */

export function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const digit = Number(digits[digits.length - 1 - place]) * (place % 2 === 1 ? 2 : 1);
    sum += digit > 9 ? digit - 9 : digit;
  }
  return sum % 10 === 0;
}

export function isIban(text: string): boolean {
  const digits = (text.slice(4) + text.slice(0, 4)).replace(/[A-Z]/g, (letter) => String(parseInt(letter, 36)));
  return BigInt(digits) % 97n === 1n;
}

export function isSpanishId(text: string): boolean {
  const number = Number(text.slice(0, -1).replace(/^[XYZ]/, (letter) => String('XYZ'.indexOf(letter))));
  return 'TRWAGMYFPDXBNJZSQVHLCKE'[number % 23] === text.at(-1);
}

export function isBrazilianCpf(digits: string): boolean {
  const check = (count: number): number => ((weighted(digits, count, (place) => count + 1 - place) * 10) % 11) % 10;
  return new Set(digits).size > 1 && digits.endsWith(`${check(9)}${check(10)}`);
}

export function isChineseId(text: string): boolean {
  return '10X98765432'[weighted(text, 17, (place) => 2 ** (17 - place) % 11) % 11] === text[17];
}

export function isFrenchNir(digits: string): boolean {
  return 97 - (Number(digits.slice(0, 13)) % 97) === Number(digits.slice(13));
}

function weighted(digits: string, count: number, weight: (place: number) => number): number {
  let sum = 0;
  for (let place = 0; place < count; place++) sum += Number(digits[place]) * weight(place);
  return sum;
}
