export interface Province {
  name: string;
  english: string;
  row: number;
  column: number;
}

// The 34 units of ISO 3166-2:CN, each roughly where it lies. Tiles are all one size and draw no border.
const layout = [
  ". . . . . . 黑龙江省=Heilongjiang",
  ". . . 内蒙古自治区=Inner_Mongolia 北京市=Beijing 辽宁省=Liaoning 吉林省=Jilin",
  "新疆维吾尔自治区=Xinjiang 甘肃省=Gansu 宁夏回族自治区=Ningxia 山西省=Shanxi 河北省=Hebei 天津市=Tianjin",
  "西藏自治区=Tibet 青海省=Qinghai 陕西省=Shaanxi 河南省=Henan 山东省=Shandong 江苏省=Jiangsu",
  ". 四川省=Sichuan 重庆市=Chongqing 湖北省=Hubei 安徽省=Anhui 浙江省=Zhejiang 上海市=Shanghai",
  ". 云南省=Yunnan 贵州省=Guizhou 湖南省=Hunan 江西省=Jiangxi 福建省=Fujian",
  ". . 广西壮族自治区=Guangxi 广东省=Guangdong 香港特别行政区=Hong_Kong . 台湾省=Taiwan",
  ". . 海南省=Hainan 澳门特别行政区=Macao",
];

export const provinces = new Map<unknown, Province>();
layout.forEach((line, row) => {
  line.split(" ").forEach((tile, column) => {
    const [name, english] = tile.split("=");
    if (name && english) provinces.set(name, { name, english: english.replace("_", " "), row, column });
  });
});

export function shortName(province: Province): string {
  return province.name.replace(/省|市|特别行政区|(壮族|回族|维吾尔)?自治区/, "");
}
