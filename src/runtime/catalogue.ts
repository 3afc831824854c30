export { CATALOGUE_DATE, currentModels } from '../models/catalogue/index.ts';
