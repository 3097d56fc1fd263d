import type { Image } from "../api/types";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

const MIB = 2 ** 20;
const MAX_IMAGES = 20;
const MAX_IMAGE = 20 * MIB;
const MAX_ENCODED = 31 * MIB; // Of a request's 32, which also carry the text.

export const imageUrl = ({ mime_type, data }: Image) => `data:${mime_type};base64,${data}`;

/** Reads a file to attach. The error says why the host would refuse it. */
export async function readImage(file: File, attached: Image[]): Promise<Image> {
  const refusal = (reason: string) => new Error(`${file.name} was not attached: ${reason}.`);
  if (attached.length >= MAX_IMAGES) throw refusal(`a message takes ${MAX_IMAGES} images at most`);
  if (file.size > MAX_IMAGE) throw refusal(`it is over ${MAX_IMAGE / MIB} MiB`);
  const encoded = attached.reduce((sum, { data }) => sum + data.length, (file.size * 4) / 3);
  if (encoded > MAX_ENCODED) throw refusal("the message would be over 32 MiB");
  const bitmap =
    IMAGE_TYPES.includes(file.type) && (await createImageBitmap(file).catch(() => null));
  if (!bitmap) throw refusal("it is not a PNG, JPEG, GIF or WebP image");
  bitmap.close();
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(refusal("it could not be read"));
    reader.readAsDataURL(file);
  });
  return { mime_type: file.type, data: url.slice(url.indexOf(",") + 1) };
}
