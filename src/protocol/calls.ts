export interface Image {
  readonly mediaType: string;
  readonly base64: string;
}
