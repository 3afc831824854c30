export type Paint = (text: string) => string;

export const plain: Paint = (text) => text;

function attribute(on: number, off: number): Paint {
  return (text) => (text === '' ? '' : `\x1b[${on}m${text}\x1b[${off}m`);
}

// Only the terminal's own palette, which its user has matched to a light or dark background.
function colour(code: number): Paint {
  return process.env.NO_COLOR ? plain : attribute(code, 39);
}

export const bold = attribute(1, 22);
export const dim = attribute(2, 22);
export const italic = attribute(3, 23);
export const underline = attribute(4, 24);
export const struck = attribute(9, 29);
export const red = colour(31);
export const green = colour(32);
export const yellow = colour(33);
export const blue = colour(34);
export const magenta = colour(35);
export const cyan = colour(36);
